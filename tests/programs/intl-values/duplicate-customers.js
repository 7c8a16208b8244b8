async () => {
  const pairs = [
    ["José", "jose"],
    ["José", "Jose"],
    ["Jose", "jose"],
    ["Acme, Inc.", "Acme Inc"],
  ];
  const options = [
    { sensitivity: "base", usage: "search" },
    { sensitivity: "accent" },
    { sensitivity: "case" },
    { ignorePunctuation: true },
  ];
  return options.map((each) => pairs.map(([a, b]) => a.localeCompare(b, "en", each)));
};
