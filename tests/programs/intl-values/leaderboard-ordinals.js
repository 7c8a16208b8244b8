async () => {
  const rules = new Intl.PluralRules("en-US", { type: "ordinal" });
  const suffixes = { one: "st", two: "nd", few: "rd", other: "th" };
  return [1, 2, 3, 4, 11, 12, 21, 102, 113].map((rank) => rank + suffixes[rules.select(rank)]);
};
