"""One page that shows a resident what edgerec has learnt."""
