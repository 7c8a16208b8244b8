async () => {
  return ["Crème Brûlée Ltd.", "Łódź Øst", "Nguyễn Văn"].map((s) =>
    s
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .replace(/[^a-z]+/g, "-"),
  );
};
