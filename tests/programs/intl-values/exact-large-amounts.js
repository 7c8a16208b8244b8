async () => {
  const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
  return [
    9007199254740993123n.toLocaleString(),
    (-12345678901234567890n).toLocaleString("de-DE"),
    ...["12345678901234567.895", "007.5", " 12 ", "", "n/a", null, undefined, 10n].map(money.format),
  ];
};
