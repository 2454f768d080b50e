package registry

import "strings"

// isBusinessID checks a Finnish business ID (Y-tunnus), such as 0250345-3.
func isBusinessID(code string) bool {
	if len(code) != 9 || code[7] != '-' || !digits(code[:7]+code[8:]) {
		return false
	}
	// A remainder of 1 would need the check digit 10, so such numbers are never issued.
	return (11-remainder(code, 7, 9, 10, 5, 8, 4, 2))%11 == int(code[8]-'0')
}

// isRegistryCode checks an Estonian registry code, such as 12417834.
func isRegistryCode(code string) bool {
	if len(code) != 8 || !digits(code) {
		return false
	}
	check := remainder(code, 1, 2, 3, 4, 5, 6, 7)
	if check == 10 {
		check = remainder(code, 3, 4, 5, 6, 7, 8, 9) % 10
	}
	return check == int(code[7]-'0')
}

func digits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// remainder is the weighted sum of a code's first digits, modulo 11.
func remainder(code string, weights ...int) int {
	sum := 0
	for i, weight := range weights {
		sum += weight * int(code[i]-'0')
	}
	return sum % 11
}
