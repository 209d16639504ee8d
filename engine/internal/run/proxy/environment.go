package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Environment returns env with the proxy at a loopback port in place of the owner's own, whose address may hold a
// password.
func Environment(env []string, port int) []string {
	address := fmt.Sprintf("http://127.0.0.1:%d", port)
	const direct = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 "+
		"-Dhttps.proxyPort=%[1]d", port)
	values := map[string]string{
		"NODE_USE_ENV_PROXY": "1",
		// JAVA_TOOL_OPTIONS would reach every JVM, but each would print a line about it.
		"GRADLE_OPTS": strings.TrimSpace(lookup(env, "GRADLE_OPTS") + " " + java),
		"SBT_OPTS":    strings.TrimSpace(lookup(env, "SBT_OPTS") + " " + java),
		"MAVEN_OPTS": strings.TrimSpace(lookup(env, "MAVEN_OPTS") + " " + java +
			" -Daether.connector.http.useSystemProperties=true"),
		// Yarn 2 and later read only these.
		"YARN_HTTP_PROXY":  address,
		"YARN_HTTPS_PROXY": address,
	}
	// The port speaks SOCKS5 too. But with socks5h:// in all_proxy, Python's httpx does not start without an extra
	// package, and many SDKs are built on it.
	standard := map[string]string{
		"http_proxy": address, "https_proxy": address, "all_proxy": address, "no_proxy": direct,
	}
	for name, value := range standard {
		values[name] = value
		values[strings.ToUpper(name)] = value
	}
	result := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return values[name] != "" || namesAProxy(name)
	})
	kept := len(result)
	for name, value := range values {
		result = append(result, name+"="+value)
	}
	slices.Sort(result[kept:])
	return result
}

// namesAProxy reports whether a variable would send a program to the owner's proxy, which it cannot reach.
func namesAProxy(name string) bool {
	return slices.Contains([]string{
		"ftp_proxy", "rsync_proxy", "grpc_proxy", "ws_proxy", "wss_proxy", "pip_proxy", "cargo_http_proxy",
		"npm_config_proxy", "npm_config_http_proxy", "npm_config_https_proxy",
	}, strings.ToLower(name))
}

func eitherCase(env []string, name string) string {
	return cmp.Or(lookup(env, name), lookup(env, strings.ToUpper(name)))
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
