async () => {
  return Array.from({ length: 12 }, (_, month) => new Date(2026, month)).map((date) => [
    date.toLocaleString("default", { month: "long" }),
    date.toLocaleString("en-US", { month: "short", year: "2-digit" }),
    date.toLocaleString("en-GB", { month: "short", year: "numeric" }),
    date.toLocaleString(undefined, { month: "narrow" }),
  ]);
}
