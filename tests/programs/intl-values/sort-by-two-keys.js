async () => {
  const staff = [
    ["Sales", "b10"],
    ["sales", "b9"],
    ["Équipe", "a2"],
    ["equipe", "A1"],
  ];
  return staff.sort(
    (a, b) =>
      a[0].localeCompare(b[0], "en", { sensitivity: "base" }) || a[1].localeCompare(b[1], "en", { numeric: true }),
  );
};
