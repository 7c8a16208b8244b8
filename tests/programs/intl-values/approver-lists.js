async () => {
  const approvers = ["Ana", "Omar", "Isabel"];
  return ["en-US", "en-GB", "de", "es", "ja"].map((locale) =>
    ["conjunction", "disjunction"].map((type) =>
      [0, 1, 2, 3].map((count) => new Intl.ListFormat(locale, { type }).format(approvers.slice(0, count))),
    ),
  );
};
