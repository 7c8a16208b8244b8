async () => {
  const names = ["Åberg", "Zetterlund", "Öst", "Andersson", "Ärlig", "Aagaard", "Østergaard", "Olsen"];
  return ["sv", "da", "nb", "fi", "de", "en"].map((locale) => names.toSorted((a, b) => a.localeCompare(b, locale)));
};
