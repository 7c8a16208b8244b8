async () => {
  return [
    "Zoë",
    "adam",
    "Émile",
    "Adam",
    "O'Brien",
    "de la Cruz",
    "Ólafur",
    "Oakes",
    "eve",
    "_temp",
    "10",
    "9",
    "",
  ].sort((a, b) => a.localeCompare(b));
};
