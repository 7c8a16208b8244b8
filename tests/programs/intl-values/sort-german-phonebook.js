async () => {
  const names = ["Müller", "Mueller", "Muller", "Mufti", "Straße", "Strasser", "Göbel", "Goethe", "Goldmann"];
  return [
    new Intl.Collator("de"),
    new Intl.Collator("de-u-co-phonebk"),
    new Intl.Collator("de", { collation: "phonebk" }),
  ].map(({ compare }) => names.toSorted(compare));
};
