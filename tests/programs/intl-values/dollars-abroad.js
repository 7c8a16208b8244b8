async () => {
  return ["en-AU", "en-CA", "en-GB", "es-ES", "es-MX", "it-IT", "pl-PL", "fr-FR", "nb-NO"].map((locale) =>
    (9800.4).toLocaleString(locale, { style: "currency", currency: "USD" }),
  );
};
