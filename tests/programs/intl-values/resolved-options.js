async () => {
  return [
    new Intl.NumberFormat(),
    new Intl.NumberFormat("ja-JP", { style: "currency", currency: "jpy" }),
    new Intl.NumberFormat("en", { notation: "compact" }),
    new Intl.Collator("de-DE-u-kn-co-phonebk"),
    new Intl.PluralRules("en-US", { type: "ordinal" }),
    new Intl.ListFormat("fr"),
    new Intl.RelativeTimeFormat("es"),
  ].map((formatter) => Object.entries(formatter.resolvedOptions()));
};
