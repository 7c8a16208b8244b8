async () => {
  const { format } = Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 0 });
  return [125000.5, 99.49, -0.4, 2.5].map(format);
};
