async () => {
  return [
    Intl.getCanonicalLocales(["EN-us", "zh-hant-tw", "iw", "en-US"]),
    Intl.NumberFormat.supportedLocalesOf(["de-de", "xx", "fr"]),
    (1234.5).toLocaleString(["xx", "de"]),
    (1234.5).toLocaleString([]),
  ];
};
