async () => {
  return ["en", "fr", "pl", "ru", "ar", "ja"].map((locale) =>
    [0, 1, -1, 2, 5, 22, 1.5, 1e6, NaN].map((count) => new Intl.PluralRules(locale).select(count)),
  );
};
