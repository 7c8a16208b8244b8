async () => {
  return ["en-US", "es-ES", "pl-PL", "en-IN", "de-CH"].map((locale) =>
    [undefined, true, false, "min2"].map((useGrouping) =>
      [1234, 12345678].map((count) => count.toLocaleString(locale, { useGrouping })),
    ),
  );
};
