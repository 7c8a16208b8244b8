async () => {
  return ["JPY", "KWD", "USD", "CLP", "BHD", "KRW", "eur", "CHF"].map((currency) =>
    (1234.5678).toLocaleString("en-US", { style: "currency", currency }),
  );
};
