<author lang="en">
  <documents>
    <document><![CDATA[#USER# Of course the minister didn't know it was a party. Who could tell, with all that wine in the way?]]></document>
    <document><![CDATA[#USER# Another stunning victory for the government. Shelves have never been so easy to dust.]]></document>
    <document><![CDATA[#USER# I suppose "world-beating" doesn't say which end of the table.]]></document>
    <document><![CDATA[#USER# #USER# Yes, I'm sure it's the nurses who wrecked the economy, with their greedy wanting to eat.]]></document>
    <document><![CDATA[Lovely to see the rules being taken so seriously by the people who wrote them.]]></document>
    <document><![CDATA[#USER# If only someone had warned us. Apart from everyone, I mean.]]></document>
    <document><![CDATA[#USER# So you're against cancel culture and you want him sacked for saying so. Makes sense.]]></document>
    <document><![CDATA[#USER# What a coincidence that the contract went to his mate from the pub.]]></document>
    <document><![CDATA[#USER# Have poor people considered simply having richer parents?]]></document>
    <document><![CDATA[#USER# I didn't think they could sink lower, but you have to admire the digging.]]></document>
    <document><![CDATA[#USER# Lessons will be learned, apparently. Same ones as last time.]]></document>
    <document><![CDATA[#USER# That would be a good point if any of it were true.]]></document>
    <document><![CDATA[#USER# A full inquiry, you say. Can't wait to not read it in ten years.]]></document>
    <document><![CDATA[#USER# Thank goodness someone is standing up for the landlords.]]></document>
    <document><![CDATA[#USER# Yes, the sewage is a sign of how much the rivers are thriving.]]></document>
    <document><![CDATA[#USER# He has the prime minister's full confidence, so Thursday, then.]]></document>
    <document><![CDATA[#USER# We've taken back control and left it on a train.]]></document>
    <document><![CDATA[#USER# Marvellous. Another tsar. That ought to do it.]]></document>
    <document><![CDATA[#USER# All in it together, though some of us are in it up to the neck.]]></document>
    <document><![CDATA[#USER# I'm told the trains are late because of the wrong kind of passengers.]]></document>
  </documents>
</author>
