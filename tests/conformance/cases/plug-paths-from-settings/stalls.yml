plugin: market
