<author lang="en">
  <documents>
    <document><![CDATA[#USER# Oh no, a private company enforced its own rules. Truly the end of civilisation.]]></document>
    <document><![CDATA[#USER# You've been silenced, you say, on national television, again.]]></document>
    <document><![CDATA[#USER# #USER# The earth is flat and yet your argument still goes round in circles.]]></document>
    <document><![CDATA[#USER# Yeah, the guy with the gold toilet really understands working people.]]></document>
    <document><![CDATA[#USER# Weird how your god always hates the same people you do.]]></document>
    <document><![CDATA[Can't wait to hear how this is also the fault of immigrants and wind turbines.]]></document>
    <document><![CDATA[#USER# A mask is tyranny but a dress code is tradition. Okay then.]]></document>
    <document><![CDATA[#USER# Please keep explaining her own job to her. It's going so well.]]></document>
    <document><![CDATA[#USER# Did you read the article, or was the headline too exhausting?]]></document>
    <document><![CDATA[#USER# More guns should fix it. That's why fires are put out with petrol.]]></document>
    <document><![CDATA[#USER# I'm shocked, shocked, that the con man conned you.]]></document>
    <document><![CDATA[#USER# So the plan is to do nothing and then act surprised. Bold.]]></document>
    <document><![CDATA[#USER# Sure, the horse medicine is the one they don't want you to know about.]]></document>
    <document><![CDATA[#USER# If it's a secret plot, why does your aunt know all about it?]]></document>
    <document><![CDATA[#USER# That's a lot of words for "I made it up".]]></document>
    <document><![CDATA[#USER# Behold, the defender of free speech, reaching for the block button.]]></document>
    <document><![CDATA[#USER# I too get my medical advice from a cartoon frog.]]></document>
    <document><![CDATA[#USER# Nothing says innocent like shredding everything.]]></document>
    <document><![CDATA[#USER# You're right, the dictionary is biased.]]></document>
    <document><![CDATA[#USER# What a relief that the billionaire feels heard.]]></document>
  </documents>
</author>
