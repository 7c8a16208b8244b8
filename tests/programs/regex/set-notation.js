async () => {
  return ["Zoë Müller-Åberg".match(/[\p{L}--[a-zA-Z]]/gv), "thanks 👍🏽 🇩🇪".match(/\p{RGI_Emoji}/gv)];
};
