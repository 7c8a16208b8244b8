async () => {
  return ["en", "de", "fr", "ja"].map((locale) =>
    ["always", "auto"].map((numeric) =>
      [-30, -2, -1, -0, 0, 1, 1.001, 1.5, 2, 1.0005, 2.0625, 1200].map((days) =>
        new Intl.RelativeTimeFormat(locale, { numeric }).format(days, "day"),
      ),
    ),
  );
};
