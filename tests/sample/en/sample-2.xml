<author lang="en">
  <documents>
    <document><![CDATA[Morning run done 🏃 10k along the river and a new personal best! #HASHTAG# #HASHTAG#]]></document>
    <document><![CDATA[Thank you all for the birthday wishes ❤️ I feel so lucky]]></document>
    <document><![CDATA[New post: five stretches for after a long run #URL#]]></document>
    <document><![CDATA[#USER# Congratulations! You trained so hard for this 🎉]]></document>
    <document><![CDATA[Rest day today. Pancakes and a good book 🥞]]></document>
    <document><![CDATA[Signed up for the spring half marathon! Who else is in? #HASHTAG#]]></document>
    <document><![CDATA[#USER# Thank you so much, see you on Saturday 😊]]></document>
    <document><![CDATA[Beautiful sunrise on the trail this morning #URL#]]></document>
    <document><![CDATA[Week 6 of the training plan complete 💪 #HASHTAG# #URL#]]></document>
    <document><![CDATA[Our club raised enough for the new track! So proud of everyone #URL#]]></document>
    <document><![CDATA[Have a wonderful weekend, friends ☀️]]></document>
    <document><![CDATA[Trying out new shoes today, review coming soon #URL#]]></document>
  </documents>
</author>
