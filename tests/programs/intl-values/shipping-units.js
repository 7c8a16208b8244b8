async () => {
  return ["kilogram", "pound", "kilometer", "liter", "hour", "day"].map((unit) =>
    ["short", "long", "narrow"].map((unitDisplay) =>
      [1, 1250.5].map((amount) => amount.toLocaleString("en-US", { style: "unit", unit, unitDisplay })),
    ),
  );
};
