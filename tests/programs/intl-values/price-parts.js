async () => {
  return ["en-US", "de-DE", "nl-NL"].map((locale) =>
    new Intl.NumberFormat(locale, { style: "currency", currency: "EUR" }).formatToParts(-1234567.8),
  );
};
