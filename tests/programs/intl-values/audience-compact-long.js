async () => {
  return ["en", "de", "fr", "es", "ja", "en-IN", "ru"].map((locale) =>
    [1000, -1000, 21000, 1000000, 2500000, 3e9].map(
      new Intl.NumberFormat(locale, { notation: "compact", compactDisplay: "long" }).format,
    ),
  );
};
