async () => {
  const waits = [];
  for (let attempt = 0; ; attempt++) {
    try {
      return {
        waits,
        value: await Promise.try(() => {
          if (attempt < 2) throw new Error("busy");
          return "sent";
        }),
      };
    } catch {
      waits.push(2 ** attempt);
      await new Promise((r) => setTimeout(r, 2 ** attempt));
    }
  }
};
