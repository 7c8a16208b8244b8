async () => {
  const ratios = [0 / 0, 5 / 0, -5 / 0, -0];
  return [
    {},
    { style: "percent" },
    { style: "currency", currency: "CHF" },
    { notation: "compact", signDisplay: "always" },
  ].map((options) => ratios.map((ratio) => ratio.toLocaleString("en-US", options)));
};
