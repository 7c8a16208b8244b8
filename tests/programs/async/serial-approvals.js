async () => {
  return ["lead", "finance", "cfo"].reduce(
    async (before, who) => [...(await before), await { then: (r) => r(`${who} approved`) }],
    [],
  );
};
