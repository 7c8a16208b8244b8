async () => {
  const cursor = btoa(JSON.stringify({ after: 41, name: "Zoë" }));
  return [cursor, JSON.parse(atob(cursor))];
};
