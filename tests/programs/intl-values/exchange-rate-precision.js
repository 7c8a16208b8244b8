async () => {
  const rates = [0, 0.00673421, 1.0849, 9.9996, 149.321, 16250.5];
  return [
    { maximumSignificantDigits: 4 },
    { minimumSignificantDigits: 3, maximumSignificantDigits: 3 },
    { maximumSignificantDigits: 2, maximumFractionDigits: 2, roundingPriority: "morePrecision" },
    { maximumSignificantDigits: 2, minimumFractionDigits: 2, roundingPriority: "lessPrecision" },
  ].map((options) => rates.map(new Intl.NumberFormat("en", options).format));
};
