<author lang="en">
  <documents>
    <document><![CDATA[Market update: #HASHTAG# holds support as volume rises 📈 #URL#]]></document>
    <document><![CDATA[Our weekly newsletter is out now. Read it here #URL# #HASHTAG#]]></document>
    <document><![CDATA[Join our live Q&A tomorrow at 5 pm UTC 🚀 #URL#]]></document>
    <document><![CDATA[#USER# Thanks for the support! More news soon 🙏]]></document>
    <document><![CDATA[Version 2.1 of the wallet is available for download #URL# #HASHTAG# #HASHTAG#]]></document>
    <document><![CDATA[We have reached 10,000 community members! Thank you all 🎉]]></document>
    <document><![CDATA[How to keep your keys safe: a guide for beginners #URL#]]></document>
    <document><![CDATA[Scheduled maintenance is complete. All services are running.]]></document>
    <document><![CDATA[Top 5 projects to watch this month #HASHTAG# #URL#]]></document>
    <document><![CDATA[#USER# Please send us a DM and our team will help.]]></document>
    <document><![CDATA[New partnership announcement coming on Monday 👀 #HASHTAG#]]></document>
    <document><![CDATA[Good morning everyone! Have a great trading week ☕]]></document>
  </documents>
</author>
