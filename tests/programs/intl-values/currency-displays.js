async () => {
  return ["symbol", "narrowSymbol", "code", "name"].map((currencyDisplay) =>
    ["CAD", "EUR", "CHF"].map((currency) =>
      (-2500).toLocaleString("en-US", { style: "currency", currency, currencyDisplay }),
    ),
  );
};
