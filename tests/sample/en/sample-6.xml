<author lang="en">
  <documents>
    <document><![CDATA[First tomatoes of the year from the greenhouse 🍅 #HASHTAG# #URL#]]></document>
    <document><![CDATA[Today's bake: lemon and poppy seed loaf. Recipe on the blog #URL#]]></document>
    <document><![CDATA[#USER# They look gorgeous! Which variety is that? 😍]]></document>
    <document><![CDATA[Planted 60 tulip bulbs this afternoon. Roll on spring 🌷]]></document>
    <document><![CDATA[The farmers' market is open until 2 pm on Sunday #HASHTAG#]]></document>
    <document><![CDATA[#USER# Thank you! I water them every second evening.]]></document>
    <document><![CDATA[A robin kept me company all morning 🐦 #URL#]]></document>
    <document><![CDATA[Soup season is here. Pumpkin and ginger tonight 🎃]]></document>
    <document><![CDATA[Seed swap at the library next week, all welcome #URL#]]></document>
    <document><![CDATA[So happy with how the herb bed has turned out #HASHTAG# #HASHTAG# #URL#]]></document>
    <document><![CDATA[Wishing everyone a peaceful evening 💚]]></document>
    <document><![CDATA[Made six jars of plum jam today! #URL#]]></document>
  </documents>
</author>
