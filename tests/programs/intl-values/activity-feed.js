async () => {
  const ages = [
    [0, "seconds"],
    [-5, "minutes"],
    [-1, "hour"],
    [-1, "week"],
    [1, "quarter"],
    [3, "years"],
  ];
  return ["long", "short", "narrow"].map((style) =>
    ages.map(([value, unit]) =>
      new Intl.RelativeTimeFormat("en", { style, numeric: "auto" }).formatToParts(value, unit),
    ),
  );
};
