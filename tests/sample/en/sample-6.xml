<author lang="en">
  <documents>
    <document><![CDATA[City council approves the 2022 budget after a long session #URL#]]></document>
    <document><![CDATA[Mask requirement in county schools ends on Monday #URL#]]></document>
    <document><![CDATA[Police ask for witnesses after a crash on the ring road #URL#]]></document>
    <document><![CDATA[Petrol prices reach a record high in the region #URL#]]></document>
    <document><![CDATA[Residents collect supplies for families from Ukraine #URL#]]></document>
    <document><![CDATA[Winter storm warning issued for the weekend #URL#]]></document>
    <document><![CDATA[Hospital reports its fewest Covid patients since summer #URL#]]></document>
    <document><![CDATA[Firefighters contain a warehouse blaze; no injuries reported #URL#]]></document>
    <document><![CDATA[Bridge repairs will close two lanes until April #URL#]]></document>
    <document><![CDATA[High school team advances to the state finals #URL#]]></document>
    <document><![CDATA[Library extends its opening hours in March #URL#]]></document>
    <document><![CDATA[Vigil for Ukraine planned at the town hall #URL#]]></document>
    <document><![CDATA[New bus routes begin service next week #URL#]]></document>
    <document><![CDATA[Court sets a trial date in the fraud case #URL#]]></document>
    <document><![CDATA[Power restored to most homes after high winds #URL#]]></document>
    <document><![CDATA[Housing project receives planning permission #URL#]]></document>
    <document><![CDATA[Food bank sees demand rise as prices climb #URL#]]></document>
    <document><![CDATA[Airport expects a busy spring break #URL#]]></document>
    <document><![CDATA[Applications open for summer youth jobs #URL#]]></document>
    <document><![CDATA[Weather: dry and cold, with rain on Thursday #URL#]]></document>
  </documents>
</author>
