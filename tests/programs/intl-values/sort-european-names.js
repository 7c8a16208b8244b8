async () => {
  const names = [
    "Núñez",
    "Nuño",
    "Nuzzo",
    "Chávez",
    "Čapek",
    "Cruz",
    "Horák",
    "Łukasz",
    "Lyons",
    "Işık",
    "İnan",
    "Şahin",
    "Szabó",
  ];
  return ["es", "cs", "pl", "tr", "hu"].map((locale) => names.toSorted(Intl.Collator(locale).compare));
};
