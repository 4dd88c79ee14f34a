<author lang="en">
  <documents>
    <document><![CDATA[Bitcoin steadies after a volatile week of trading #URL#]]></document>
    <document><![CDATA[Crypto exchange adds support for three new tokens #URL#]]></document>
    <document><![CDATA[Ethereum fees drop to a six-month low #URL#]]></document>
    <document><![CDATA[NFT marketplace reports record monthly volume #URL#]]></document>
    <document><![CDATA[Regulators publish draft rules for stablecoins #URL#]]></document>
    <document><![CDATA[Central bank raises interest rates by a quarter point #URL#]]></document>
    <document><![CDATA[Gold rises as investors seek safety amid Ukraine crisis #URL#]]></document>
    <document><![CDATA[Asian shares close lower on inflation concerns #URL#]]></document>
    <document><![CDATA[DeFi protocol launches its staking programme #URL#]]></document>
    <document><![CDATA[Metaverse start-up raises $20 million in new funding #URL#]]></document>
    <document><![CDATA[Crypto donations to Ukraine pass a new milestone #URL#]]></document>
    <document><![CDATA[Price analysis: key support levels for the week ahead #URL#]]></document>
    <document><![CDATA[Mining difficulty reaches an all-time high #URL#]]></document>
    <document><![CDATA[Nickel trading suspended after prices surge #URL#]]></document>
    <document><![CDATA[Payments firm expands its blockchain team #URL#]]></document>
    <document><![CDATA[Wall Street futures point to a higher open #URL#]]></document>
    <document><![CDATA[Token airdrop scheduled for the end of March #URL#]]></document>
    <document><![CDATA[Survey finds growing interest in digital assets #URL#]]></document>
    <document><![CDATA[Dollar gains against the euro and the yen #URL#]]></document>
    <document><![CDATA[Weekly market report: winners and losers #URL#]]></document>
  </documents>
</author>
