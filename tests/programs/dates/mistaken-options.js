async () => {
  const mistakes = [
    { dateStyle: "long", year: "numeric" },
    { timeStyle: "short" },
    { month: "full" },
    { day: "short" },
  ];
  return mistakes.map((options) => {
    try {
      return new Date(0).toLocaleDateString("en-US", options);
    } catch (error) {
      return error.name;
    }
  });
}
