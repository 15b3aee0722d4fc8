/** Where ninegrid's code is: `src/` in a checkout, and the bundle's folder once it is built. */
export const OWN_FOLDER: string = import.meta.dir;
