async () => {
  const revenue = [0, 950, 999.5, 1234, 15500, 999999, 1250000, -7.8e9, 3.2e12, 4e15];
  const usd = { style: "currency", currency: "USD", notation: "compact" };
  return [
    usd,
    { ...usd, maximumFractionDigits: 1 },
    { ...usd, minimumFractionDigits: 2 },
    { ...usd, maximumSignificantDigits: 3 },
  ].map((options) => revenue.map((amount) => amount.toLocaleString("en-US", options)));
};
