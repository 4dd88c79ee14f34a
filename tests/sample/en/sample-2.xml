<author lang="en">
  <documents>
    <document><![CDATA[Ceasefire talks resume as both delegations arrive at the border #URL#]]></document>
    <document><![CDATA[United Nations says more than a million people have now fled the fighting #URL#]]></document>
    <document><![CDATA[European Union agrees on a new round of sanctions against Russia #URL#]]></document>
    <document><![CDATA[Aid convoy reaches besieged city in eastern Ukraine #URL#]]></document>
    <document><![CDATA[Oil prices climb to their highest level in years #URL#]]></document>
    <document><![CDATA[Foreign ministers meet in Brussels to discuss energy supplies #URL#]]></document>
    <document><![CDATA[Poland opens more reception centres for refugees #URL#]]></document>
    <document><![CDATA[Wheat exports halted as Black Sea ports stay closed #URL#]]></document>
    <document><![CDATA[NATO sends further troops to its eastern members #URL#]]></document>
    <document><![CDATA[Security Council to hold emergency session on Monday #URL#]]></document>
    <document><![CDATA[Airlines reroute flights after airspace closures #URL#]]></document>
    <document><![CDATA[Red Cross calls for safe corridors for civilians #URL#]]></document>
    <document><![CDATA[Rouble falls sharply as markets open #URL#]]></document>
    <document><![CDATA[Nuclear agency reports normal radiation levels at power plant #URL#]]></document>
    <document><![CDATA[Germany announces an increase in defence spending #URL#]]></document>
    <document><![CDATA[Thousands join peace marches across Europe #URL#]]></document>
    <document><![CDATA[More companies suspend their operations in Russia #URL#]]></document>
    <document><![CDATA[Evacuation trains leave Kyiv through the night #URL#]]></document>
    <document><![CDATA[Analysis: what the war means for world food prices #URL#]]></document>
    <document><![CDATA[Live updates: the latest from Ukraine #URL#]]></document>
  </documents>
</author>
