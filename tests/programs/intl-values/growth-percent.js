async () => {
  return ["en-US", "de-DE", "fr-FR", "tr-TR", "sv-SE"].map((locale) =>
    [0.1234, -0.056, 0, 0.00004].map((change) =>
      change.toLocaleString(locale, { style: "percent", signDisplay: "exceptZero", maximumFractionDigits: 1 }),
    ),
  );
};
