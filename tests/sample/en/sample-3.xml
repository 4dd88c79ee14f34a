<author lang="en">
  <documents>
    <document><![CDATA[#USER# Yes, clearly the real victims here are the people who own three yachts.]]></document>
    <document><![CDATA[#USER# It snowed once, so climate change is cancelled. Brilliant. Alert the universities.]]></document>
    <document><![CDATA[#USER# Funny how the party of law and order keeps needing lawyers.]]></document>
    <document><![CDATA[#USER# #USER# Do you have any evidence, or is this another one of your feelings?]]></document>
    <document><![CDATA[#USER# Ah, the "silent" majority. If only.]]></document>
    <document><![CDATA[I'm sure the oil company's study of the oil company was very thorough.]]></document>
    <document><![CDATA[#USER# Nothing screams patriot like losing an election and blaming the maths.]]></document>
    <document><![CDATA[#USER# You said "I'm not racist, but" and then you really committed to the but.]]></document>
    <document><![CDATA[#USER# Because if there's one thing Jesus hated, it was feeding poor people.]]></document>
    <document><![CDATA[#USER# Congratulations, that is the dumbest thing I've read today, and I read your last reply.]]></document>
    <document><![CDATA[#USER# Why fix the schools when we could just shout at the teachers?]]></document>
    <document><![CDATA[#USER# He's a genius. He told us so himself.]]></document>
    <document><![CDATA[#USER# So the economy is his doing only when it goes up. Handy.]]></document>
    <document><![CDATA[#USER# Nobody is coming for your truck. Nobody wants your truck.]]></document>
    <document><![CDATA[#USER# Your source is a man shouting in a car. Compelling.]]></document>
    <document><![CDATA[#USER# Pro-life right up until lunch money is involved.]]></document>
    <document><![CDATA[#USER# Yes, the librarians are the real danger to society.]]></document>
    <document><![CDATA[#USER# I admire your courage in the face of facts.]]></document>
    <document><![CDATA[#USER# Have you tried being wrong more quietly?]]></document>
    <document><![CDATA[#USER# Oh, it was a joke? That explains why nobody laughed.]]></document>
  </documents>
</author>
