async () => {
  return ["upper", "lower", "false"].map((caseFirst) =>
    ["acme", "ACME", "Acme", "beta"].sort(new Intl.Collator("en", { caseFirst }).compare),
  );
};
