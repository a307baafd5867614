"""The analyses of Bröder, Gräf & Kieslich (2017), for either kind of fit."""
