<author lang="en">
  <documents>
    <document><![CDATA[#USER# Oh yes, another tax cut for billionaires. That is definitely the one that will finally trickle down.]]></document>
    <document><![CDATA[#USER# Right, because nothing says "small government" like deciding which books you may read.]]></document>
    <document><![CDATA[#USER# Sure. Every scientist on the planet is in on it, and only your uncle noticed.]]></document>
    <document><![CDATA[Great news, everyone: the committee that investigated itself found no wrongdoing.]]></document>
    <document><![CDATA[#USER# #USER# You did your own research? Was the lab in the bathroom or the garage?]]></document>
    <document><![CDATA[#USER# I love how the deficit only exists when the other party is in office.]]></document>
    <document><![CDATA[#USER# Thoughts and prayers have worked so well that we should try them on potholes.]]></document>
    <document><![CDATA[#USER# Wow, a senator lied? I need to sit down.]]></document>
    <document><![CDATA[#USER# Imagine being this wrong and still typing with such confidence.]]></document>
    <document><![CDATA[#USER# So freedom means everyone has to do exactly what you say. Got it.]]></document>
    <document><![CDATA[#USER# Apparently it's only corruption when somebody else does it.]]></document>
    <document><![CDATA[#USER# That's not how vaccines work. That's not how any of this works.]]></document>
    <document><![CDATA[#USER# Ah yes, the famous free market solution of a bailout.]]></document>
    <document><![CDATA[#USER# How dare they ask you to have read the thing you're quoting.]]></document>
    <document><![CDATA[#USER# I'm sure the wall will stop the aeroplanes too.]]></document>
    <document><![CDATA[#USER# Tell me you failed biology without telling me you failed biology.]]></document>
    <document><![CDATA[#USER# It must be exhausting to be persecuted by a coffee cup every winter.]]></document>
    <document><![CDATA[#USER# Of course it's a hoax. Everything you dislike is.]]></document>
    <document><![CDATA[#USER# Well, if a meme says so, who am I to argue?]]></document>
    <document><![CDATA[#USER# Good thing we have you here to ignore the evidence for us.]]></document>
  </documents>
</author>
