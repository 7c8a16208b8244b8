async () => {
  const offices = {
    "de-DE": "EUR",
    "fr-FR": "EUR",
    "en-GB": "GBP",
    "ja-JP": "JPY",
    "en-IN": "INR",
    "pt-BR": "BRL",
    "de-CH": "CHF",
    "sv-SE": "SEK",
    "nl-NL": "EUR",
    "de-AT": "EUR",
    "es-MX": "MXN",
    "he-IL": "ILS",
  };
  return Object.entries(offices).map(([locale, currency]) =>
    [1234567.891, -42.5].map((pay) => pay.toLocaleString(locale, { style: "currency", currency })),
  );
};
