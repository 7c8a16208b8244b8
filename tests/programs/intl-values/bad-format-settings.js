async () => {
  const attempts = [
    () => (1).toLocaleString("en_US"),
    () => (1).toLocaleString("en", { style: "currency" }),
    () => (1).toLocaleString("en", { style: "currency", currency: "US" }),
    () => (1).toLocaleString("en", { minimumFractionDigits: 3, maximumFractionDigits: 1 }),
    () => (1).toLocaleString("en", { maximumFractionDigits: 101 }),
    () => "a".localeCompare("b", "en", { sensitivity: "loose" }),
    () => Intl.PluralRules("en"),
    () => new Intl.ListFormat().format([1]),
    () => new Intl.RelativeTimeFormat().format(NaN, "day"),
    () => new Intl.RelativeTimeFormat().format(1, "decade"),
  ];
  return attempts.map((attempt) => {
    try {
      return attempt();
    } catch (error) {
      return error.name;
    }
  });
};
