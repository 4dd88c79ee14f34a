<author lang="en">
  <documents>
    <document><![CDATA[We're hiring! Join our data team as an analyst #URL# #HASHTAG#]]></document>
    <document><![CDATA[Slides from today's workshop are now online #URL#]]></document>
    <document><![CDATA[Excited to speak at the regional tech meetup next month #HASHTAG#]]></document>
    <document><![CDATA[#USER# Great talk today, thank you for sharing your work 👏]]></document>
    <document><![CDATA[New tutorial: getting started with dashboards #URL# #HASHTAG#]]></document>
    <document><![CDATA[Registration for the summer school closes on Friday #URL#]]></document>
    <document><![CDATA[Congratulations to our students on their graduation 🎓]]></document>
    <document><![CDATA[Episode 24 of the podcast is live 🎧 #URL#]]></document>
    <document><![CDATA[Three tips for a better project plan #URL# #HASHTAG#]]></document>
    <document><![CDATA[#USER# Happy to help! The link is in the course notes.]]></document>
    <document><![CDATA[Thanks to everyone who came to our open day #URL#]]></document>
    <document><![CDATA[Our annual report has been published. Highlights here #URL#]]></document>
  </documents>
</author>
