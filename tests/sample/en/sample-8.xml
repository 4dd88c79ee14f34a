<author lang="en">
  <documents>
    <document><![CDATA[Chip maker reports higher quarterly revenue #URL#]]></document>
    <document><![CDATA[Cyber attacks on Ukrainian websites increase, researchers say #URL#]]></document>
    <document><![CDATA[Social networks restrict Russian state media in Europe #URL#]]></document>
    <document><![CDATA[New phone models announced at spring event #URL#]]></document>
    <document><![CDATA[Electric car sales doubled in 2021, report finds #URL#]]></document>
    <document><![CDATA[Satellite internet terminals arrive in Ukraine #URL#]]></document>
    <document><![CDATA[Streaming service suspends operations in Russia #URL#]]></document>
    <document><![CDATA[Space telescope completes its mirror alignment #URL#]]></document>
    <document><![CDATA[Security update fixes a critical browser flaw #URL#]]></document>
    <document><![CDATA[Game studio delays its next release to 2023 #URL#]]></document>
    <document><![CDATA[Battery factory to create 2,000 jobs #URL#]]></document>
    <document><![CDATA[Climate panel publishes its report on adaptation #URL#]]></document>
    <document><![CDATA[Cloud provider opens a data centre in Spain #URL#]]></document>
    <document><![CDATA[Neon shortage could affect semiconductor supply #URL#]]></document>
    <document><![CDATA[Study links long Covid to changes in the brain #URL#]]></document>
    <document><![CDATA[Offshore wind auction draws record bids #URL#]]></document>
    <document><![CDATA[Lawmakers propose new rules for app stores #URL#]]></document>
    <document><![CDATA[Robotics firm unveils a warehouse assistant #URL#]]></document>
    <document><![CDATA[Shipping delays expected to last into summer #URL#]]></document>
    <document><![CDATA[The week in technology: five stories to read #URL#]]></document>
  </documents>
</author>
